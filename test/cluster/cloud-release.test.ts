import { inspect } from 'node:util';
import { expect, it } from 'vitest';
import { CLOUD_KEY } from '../../fixtures/src/cloud/cloud.ts';
import { engineWith, onStandIn } from '../drivers/providers.ts';

it.each(['Browserbase', 'Steel', 'Hyperbrowser'])("lets another process release %s's browser", async (Name) => {
  const { cloud, engine, start } = await onStandIn(Name);
  let holdings;
  // Its receipt is known before anything is connected, so no Chrome is needed.
  Object.defineProperty(cloud.faults, 'refuseSockets', { get: () => (holdings = engine.HeldBrowsers) });
  await expect(start()).rejects.toThrow('502');
  const [holding] = JSON.parse(JSON.stringify(holdings));
  expect(inspect(holding)).not.toContain(CLOUD_KEY);
  expect(engine.HeldBrowsers).toEqual([]);

  const survivorWith = (ApiKey) => engineWith({ Name, Configuration: { ApiKey, BaseUrl: cloud.url } }).engine;
  await survivorWith(CLOUD_KEY).ReleaseAbandoned(holding);
  expect(cloud.sessions).toMatchObject([{ releases: 2 }]);
  const refusal = await survivorWith('mistyped-key').ReleaseAbandoned(holding).catch(inspect);
  expect(refusal).toContain('is not valid');
  expect(refusal).not.toContain('mistyped-key');
});

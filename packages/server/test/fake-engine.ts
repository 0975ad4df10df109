import { BaseRemoteBrowserProvider, ClassFactory } from '@wheelhouse/base';
import { FakeDriver, fakeProvider } from '@wheelhouse/fixtures';
import { onTestFinished } from 'vitest';
import { RemoteBrowserEngine } from '../src/index.ts';

/** An engine whose "Fake" provider uses `Driver`, until the test finishes. `drivers` are those that it made. */
export function fakeEngine({ Driver = FakeDriver, row = {}, ...options } = {}) {
  const drivers = [];
  const errors = [];
  class Recorded extends Driver {
    constructor() {
      super();
      drivers.push(this);
    }
  }
  ClassFactory.Register(BaseRemoteBrowserProvider, Recorded, 'RecordedDriver');
  const Providers = [{ ...fakeProvider, DriverClass: 'RecordedDriver', ...row }];
  const engine = new RemoteBrowserEngine({ Providers, OnError: (error) => errors.push(error), ...options });
  onTestFinished(() => engine.Close());
  return { engine, drivers, errors, start: (params = {}) => engine.StartSession({ ProviderName: 'Fake', ...params }) };
}

export async function fakeSession(params = {}, options = {}) {
  const made = fakeEngine(options);
  const handle = await made.start(params);
  const report = (event) => handle.Driver.Context.Report(event);
  return { ...made, handle, id: handle.SessionID, browser: handle.Driver.session, report };
}

export const person = (Name) => ({ ParticipantID: Name, Name });

export function giveWheel(handle, name = 'Customer') {
  handle.RequestControl(person(name));
  handle.GrantControl('Human', name);
}

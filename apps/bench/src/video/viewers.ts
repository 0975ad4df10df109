import { defaultArgs, launch, type Browser, type JSHandle } from 'puppeteer-core';
import { createProbe, type Probe } from './probe.ts';

/** The viewers' Chrome. `wrapper` is a command that runs it, such as `ip netns exec`. */
export async function launchViewers(chrome: string, wrapper: string[] = []): Promise<Browser> {
  const flags = defaultArgs({ args: process.getuid?.() === 0 ? ['--no-sandbox'] : [] });
  const [executablePath, ...args] = [...wrapper, chrome, ...flags];
  return launch({
    executablePath,
    args,
    ignoreDefaultArgs: true,
    pipe: true,
    defaultViewport: { width: 1280, height: 720 },
  });
}

export interface Viewer {
  run<Name extends keyof Probe>(
    name: Name,
    ...args: Parameters<Probe[Name]>
  ): Promise<Awaited<ReturnType<Probe[Name]>>>;
  close(): Promise<void>;
}

export async function openViewer(browser: Browser, url: string): Promise<Viewer> {
  const page = await browser.newPage();
  await page.goto(url);
  const probe: JSHandle = await page.evaluateHandle(createProbe);
  return {
    run: (name, ...args) =>
      probe.evaluate(
        (methods, key, given) => Reflect.apply(Reflect.get(methods as Probe, key), methods, given) as never,
        name as keyof Probe,
        args as unknown[],
      ),
    close: () => page.close(),
  };
}

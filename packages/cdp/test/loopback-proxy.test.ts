import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { Socket, connect, createServer } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, it, onTestFinished, vi } from 'vitest';
import { NetworkPolicy } from '../src/index.ts';
import { LoopbackProxy } from '../src/network/network-policy.ts';

it('delivers a whole reply, and resets nothing, when its connection fails just after the end', async () => {
  const site = createServer((socket) => socket.on('error', () => {}).once('data', () => socket.end('reply')));
  await once(site.listen(0, '127.0.0.1'), 'listening');
  const { port } = site.address();
  const proxy = new LoopbackProxy();
  proxy.rules = { policy: new NetworkPolicy({ AllowPrivate: true }, async () => ['127.0.0.1']) };
  const client = connect(await proxy.listen(), '127.0.0.1');
  const failAtEnd = ({ socket }) => socket.once('end', () => process.nextTick(() => socket.destroy(new Error('Lost'))));
  subscribe('net.client.socket', failAtEnd);
  const reset = vi.spyOn(Socket.prototype, 'resetAndDestroy').mockImplementation(function () {
    return this.destroy();
  });
  onTestFinished(async () => {
    unsubscribe('net.client.socket', failAtEnd);
    reset.mockRestore();
    await Promise.all([proxy.close(), once(site.close(), 'close')]);
  });
  const greeting = [5, 1, 0];
  const request = [5, 1, 0, 3, 9, ...Buffer.from('localhost'), port >> 8, port & 255];
  for (const step of [greeting, request]) {
    client.write(Buffer.from(step));
    await once(client, 'data');
  }
  client.write('ask');
  expect(await text(client)).toBe('reply');
  expect(reset).not.toHaveBeenCalled();
});

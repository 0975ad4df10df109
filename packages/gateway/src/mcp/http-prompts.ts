import { randomUUID } from 'node:crypto';
import type { RequestId, Transport } from '@modelcontextprotocol/server';
import { ignore, within } from '@wheelhouse/base';
import type { Form } from './questions.ts';

/**
 * The forms that one HTTP request of an older client has open. Each goes out on that request's stream, and its reply
 * comes as another request, which the SDK would give to a new server that knows nothing of it.
 */
export class HttpPrompts {
  readonly #open = new Map<RequestId, (reply: unknown) => void>();

  async show(form: Form, withdrawn: AbortSignal, transport: Transport, relatedRequestId: RequestId): Promise<unknown> {
    // The SDK would number each server's requests from 0, so a late reply could approve another question.
    const id = randomUUID();
    const reply = new Promise((resolve) => this.#open.set(id, resolve));
    const takeAway = () => {
      const notice = { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: id } } as const;
      // A client that has hung up needs no notice.
      transport.send(notice, { relatedRequestId }).catch(ignore);
    };
    withdrawn.addEventListener('abort', takeAway);
    try {
      await transport.send({ jsonrpc: '2.0', id, ...form }, { relatedRequestId });
      return await within(reply, Infinity, withdrawn);
    } finally {
      withdrawn.removeEventListener('abort', takeAway);
      this.#open.delete(id);
    }
  }

  hear(id: RequestId, reply: unknown): void {
    this.#open.get(id)?.(reply);
  }
}

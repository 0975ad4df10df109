import type { PagePrompt, SessionState } from '@wheelhouse/base';
import type { Steering } from '../steering.ts';

/** `steering` is there for the person who may answer. */
export interface Audience {
  state: SessionState;
  steering: Steering | undefined;
}

export type PromptProps<Kind extends PagePrompt['Kind']> = Audience & { prompt: Extract<PagePrompt, { Kind: Kind }> };

export const dismisser = ({ PromptID }: PagePrompt, steering: Steering | undefined): (() => void) | undefined =>
  steering && (() => void steering.submit({ Kind: 'dismiss', PromptID }));

export function Waiting({ state }: Pick<Audience, 'state'>) {
  return <p class="hint">Waiting for {state.Holder?.Name ?? 'the agent'} to answer.</p>;
}

export function Buttons({ action, onCancel, first }: { action: string; onCancel?: () => void; first?: boolean }) {
  return (
    <div class="buttons">
      {onCancel && (
        <button type="button" onClick={onCancel}>
          Cancel
        </button>
      )}
      <button class="primary" data-first={first || undefined}>
        {action}
      </button>
    </div>
  );
}

import type { PagePrompt } from '@wheelhouse/base';
import type { SessionConnection } from '../../socket/session-connection.ts';
import type { Steering } from '../steering.ts';
import { AgentCursor } from './agent-cursor.tsx';
import type { Audience } from './answering.tsx';
import { DialogCard } from './dialog-card.tsx';
import { ListPopup, PickerPopup } from './field-popups.tsx';
import { FilesCard } from './files-card.tsx';
import { HolderPanel, Notice } from './holder-panels.tsx';
import { SignInCard } from './sign-in-card.tsx';

function Prompt({ prompt, ...audience }: Audience & { prompt: PagePrompt }) {
  switch (prompt.Kind) {
    case 'list':
      return <ListPopup prompt={prompt} {...audience} />;
    case 'picker':
      return <PickerPopup prompt={prompt} {...audience} />;
    case 'files':
      return <FilesCard prompt={prompt} {...audience} />;
    case 'sign-in':
      return <SignInCard prompt={prompt} {...audience} />;
  }
}

function Question({ state, steering }: Audience) {
  const { Dialog, Prompt: prompt } = state;
  if (Dialog) return <DialogCard key={Dialog} dialog={Dialog} state={state} steering={steering} />;
  if (prompt) return <Prompt key={prompt.PromptID} prompt={prompt} state={state} steering={steering} />;
  return steering?.panel ? <HolderPanel key={steering.panel} panel={steering.panel} steering={steering} /> : null;
}

/** All that the view shows besides the picture. */
export function Overlay({ connection, steering }: { connection: SessionConnection; steering: Steering | undefined }) {
  const { state } = connection;
  return (
    <>
      <div class="page">
        {!state.Holder && <AgentCursor connection={connection} />}
        <Question state={state} steering={steering} />
      </div>
      {steering?.byFinger && steering.inputMode !== 'none' && (
        <button class="keyboard" onClick={() => steering.showKeyboard()}>
          Keyboard
        </button>
      )}
      {steering?.notice && <Notice notice={steering.notice} steering={steering} />}
    </>
  );
}

export function Cover({ name }: { name: string }) {
  return (
    <div class="cover" part="cover" role="status">
      <svg viewBox="0 0 24 24" aria-hidden="true">
        <path d="M5 11h14v9H5zm3 0V8a4 4 0 0 1 8 0v3" />
      </svg>
      <strong>The page is private to {name}</strong>
      <span>Nobody else can see it, not even the agent.</span>
    </div>
  );
}

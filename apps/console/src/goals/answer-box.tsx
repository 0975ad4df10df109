import { useState } from 'preact/hooks';

export function AnswerBox({ onAnswer }: { onAnswer: (text: string) => void }) {
  const [text, setText] = useState('');
  function send(event: Event): void {
    event.preventDefault();
    if (text.trim()) onAnswer(text);
  }
  return (
    <form class="one-line" onSubmit={send}>
      <input
        aria-label="Your answer"
        placeholder="Answer (no passwords)"
        autocomplete="off"
        maxLength={4000}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
      />
      <button class="primary" disabled={!text.trim()}>
        Answer
      </button>
    </form>
  );
}

import { useLayoutEffect, useRef } from 'preact/hooks';
import { placeBeside, scrollToOption, type PromptProps } from './widgets.tsx';

/** A text field's suggestions. The keyboard stays with the page, and a click beside them reaches it. */
export function Suggestions({ prompt, state, controls }: PromptProps<'list'>) {
  const { PromptID, Options, Selected, Omitted } = prompt;
  const list = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => scrollToOption(list.current, Math.max(Selected, 0)), [PromptID]);
  const choose = (Index: number) => {
    controls?.commitComposition();
    void controls?.submit({ Kind: 'answer-list', PromptID, Index });
  };
  return (
    <div
      class="popup suggestions"
      part="popup"
      style={placeBeside(prompt.Box, state.Viewport)}
      onMouseDown={(event) => event.preventDefault()}
    >
      <div ref={list} class="choices" role="listbox" aria-label={prompt.Label || 'Suggestions'} tabIndex={0}>
        {Options.map(({ Label, Detail }, index) => (
          <div
            key={index}
            id={`option-${index}`}
            role="option"
            aria-selected={index === Selected}
            data-active={index === Selected}
            onClick={() => choose(index)}
          >
            {Label}
            {Detail && <small> {Detail}</small>}
          </div>
        ))}
      </div>
      {Omitted > 0 && <p class="hint">{Omitted} more. Type to narrow them down.</p>}
    </div>
  );
}

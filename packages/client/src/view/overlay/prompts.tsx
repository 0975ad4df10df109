import type { PageDialog, PickerType } from '@wheelhouse/base';
import { useEffect, useRef, useState } from 'preact/hooks';
import { windowInputFor } from '../input/keyboard.ts';
import { encodeFiles } from '../input/files.ts';
import {
  Buttons,
  Card,
  Choices,
  Popup,
  Waiting,
  dismissHandler,
  type AnswerProps,
  type PromptProps,
} from './widgets.tsx';

/** The browser's own words, for the dialogs in which a page has no say. */
const WARNINGS: Partial<Record<PageDialog['Kind'], { label: string; words: string; action: string }>> = {
  beforeunload: { label: 'Leave this page?', words: 'Changes may not be saved.', action: 'Leave' },
  resubmit: {
    label: 'Send the form again?',
    words: 'This page is the answer to a form. Sending it again may repeat what it did, such as an order or a payment.',
    action: 'Send again',
  },
};

/** The page's own alert, confirm or prompt, or a warning about leaving or reloading it. */
export function DialogCard({ dialog, state, controls }: AnswerProps & { dialog: PageDialog }) {
  // Unset until they edit it, since the default that they are shown may be masked or cut.
  const text = useRef<string>(undefined);
  const answer = (Accept: boolean) => void controls?.submit({ Kind: 'dialog', Accept, Text: text.current });
  const cancel = controls && (() => answer(false));
  const other = state.Tabs.find(({ Tab }) => Tab === dialog.Tab);
  const said = { label: dialog.Tab ? 'Another tab says' : 'The page says', words: dialog.Message, action: 'OK' };
  const { label, words, action } = WARNINGS[dialog.Kind] ?? said;
  const asksForText = dialog.Kind === 'prompt';
  const resubmits = dialog.Kind === 'resubmit';
  // A second F5 or Alt+Left is still meant for the shared page, not for the person's own browser.
  const onKeyDown = (event: KeyboardEvent) => {
    const input = resubmits ? windowInputFor(event) : undefined;
    if (!input) return;
    event.preventDefault();
    if (input.Kind !== 'reload') void controls?.submit(input);
  };
  return (
    <Card label={label} onDismiss={cancel} onSubmit={() => answer(true)} onKeyDown={onKeyDown}>
      {other && <p class="hint">This page waits for the tab “{other.Title || other.Url}”.</p>}
      <p class="words">{words}</p>
      {controls && asksForText && (
        <input
          aria-label="Your answer"
          defaultValue={dialog.DefaultText}
          onInput={({ currentTarget }) => (text.current = currentTarget.value)}
          data-first
        />
      )}
      {controls ? (
        <Buttons
          action={action}
          onCancel={dialog.Kind === 'alert' ? undefined : cancel}
          first={resubmits ? 'cancel' : !asksForText}
        />
      ) : (
        <Waiting state={state} />
      )}
    </Card>
  );
}

const PICKER_NAMES: Record<PickerType, string> = {
  date: 'Date',
  time: 'Time',
  'datetime-local': 'Date and time',
  month: 'Month',
  week: 'Week',
  color: 'Colour',
};

/** Firefox makes plain text fields of these, and text in any other form would empty the page's field. */
const WRITTEN_FORMS: Partial<Record<PickerType, { placeholder: string; title: string; pattern: string }>> = {
  month: { placeholder: 'YYYY-MM', title: 'YYYY-MM, such as 2027-03', pattern: '[0-9]{4}-(0[1-9]|1[0-2])' },
  week: {
    placeholder: 'YYYY-Www',
    title: 'YYYY-Www, such as 2027-W09',
    pattern: '[0-9]{4}-W(0[1-9]|[1-4][0-9]|5[0-3])',
  },
};

export function ListPopup({ prompt, state, controls }: PromptProps<'list'>) {
  const { PromptID, Options, Selected, Omitted } = prompt;
  const label = prompt.Label || 'Options';
  const choose = controls && ((Index: number) => void controls.submit({ Kind: 'answer-list', PromptID, Index }));
  return (
    <Popup label={label} box={prompt.Box} viewport={state.Viewport} onDismiss={dismissHandler(prompt, controls)}>
      <Choices kind="listbox" label={label} options={Options} selected={Selected} onChoose={choose} />
      {Omitted > 0 && <p class="hint">{Omitted} more. To reach one, close this list and type its first letters.</p>}
    </Popup>
  );
}

/** A field of the same type in the person's own browser, which brings its own calendar, clock or palette. */
export function PickerPopup({ prompt, state, controls }: PromptProps<'picker'>) {
  const { PromptID, Type, Value, Min, Max, Step } = prompt;
  const field = useRef<HTMLInputElement>(null);
  const label = prompt.Label || PICKER_NAMES[Type];
  const dismiss = dismissHandler(prompt, controls);
  useEffect(() => {
    try {
      field.current?.showPicker();
    } catch {
      // The person's press was too long ago. The field's own icon still opens it.
    }
  }, []);
  const isEdited = useRef(false);
  const answer = () => void controls?.submit({ Kind: 'answer-picker', PromptID, Value: field.current?.value ?? '' });
  const submit = (event: Event) => {
    event.preventDefault();
    answer();
  };
  // As in a browser's own picker, what has been picked stays unless it is called off.
  const leave = () => {
    const isPicked = isEdited.current && field.current?.validity.valid;
    isEdited.current = false;
    if (isPicked) answer();
    else dismiss?.();
  };
  const limits = { min: Min || undefined, max: Max || undefined, step: Step || undefined, ...WRITTEN_FORMS[Type] };
  return (
    <Popup label={label} box={prompt.Box} viewport={state.Viewport} onDismiss={dismiss} onLeave={dismiss && leave}>
      <form onSubmit={submit} onInput={() => (isEdited.current = true)}>
        <h2>{label}</h2>
        {controls && <input ref={field} type={Type} aria-label={label} defaultValue={Value} {...limits} data-first />}
        {controls ? <Buttons action="Set" onCancel={dismiss} /> : <Waiting state={state} />}
      </form>
    </Popup>
  );
}

/** Answers the page's file chooser with the person's own. */
export function FilesCard({ prompt, state, controls }: PromptProps<'files'>) {
  const { PromptID, Multiple, Accept } = prompt;
  const field = useRef<HTMLInputElement>(null);
  const [status, setStatus] = useState('');
  const dismiss = dismissHandler(prompt, controls);
  useEffect(() => {
    // It opens by itself while the person's click is fresh.
    if (navigator.userActivation.isActive) field.current?.click();
  }, []);

  async function send(input: HTMLInputElement): Promise<void> {
    const files = [...(input.files ?? [])];
    input.value = '';
    if (!controls || files.length === 0) return;
    setStatus('Sending…');
    const encoded = encodeFiles(files);
    await controls.attempt(encoded.then((Files) => controls.submit({ Kind: 'answer-files', PromptID, Files })));
    setStatus('');
  }

  const noun = Multiple ? 'files' : 'a file';
  return (
    <Card label={`The page asks for ${noun}`} onDismiss={dismiss} onSubmit={() => field.current?.click()}>
      {controls ? (
        <>
          <p role="status">{status || 'What you choose is sent from this device to the shared browser.'}</p>
          <input
            ref={field}
            type="file"
            hidden
            multiple={Multiple}
            accept={Accept}
            onChange={({ currentTarget }) => void send(currentTarget)}
            onCancel={dismiss}
          />
          <Buttons action={`Choose ${noun}`} onCancel={dismiss} first />
        </>
      ) : (
        <Waiting state={state} />
      )}
    </Card>
  );
}

/** A site's HTTP authentication challenge. */
export function SignInCard({ prompt, state, controls }: PromptProps<'sign-in'>) {
  const { PromptID, Origin, Realm } = prompt;
  const [username, password] = [useRef<HTMLInputElement>(null), useRef<HTMLInputElement>(null)];
  const dismiss = dismissHandler(prompt, controls);
  const submit = () =>
    void controls?.submit({
      Kind: 'answer-sign-in',
      PromptID,
      Username: username.current?.value ?? '',
      Password: password.current?.value ?? '',
    });
  return (
    <Card label={`Sign in to ${Origin}`} onDismiss={dismiss} onSubmit={submit}>
      {Realm && <p class="words">The site says: {Realm}</p>}
      {controls ? (
        <>
          <label>
            Username
            <input ref={username} autocomplete="off" autocapitalize="off" spellcheck={false} data-first />
          </label>
          <label>
            Password
            <input ref={password} type="password" autocomplete="off" />
          </label>
          <Buttons action="Sign in" onCancel={dismiss} />
        </>
      ) : (
        <Waiting state={state} />
      )}
    </Card>
  );
}

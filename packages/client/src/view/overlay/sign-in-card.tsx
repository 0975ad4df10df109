import { useRef } from 'preact/hooks';
import { Buttons, Waiting, dismisser, type PromptProps } from './answering.tsx';
import { Card } from './frames.tsx';

/** A site's HTTP authentication challenge. */
export function SignInCard({ prompt, state, steering }: PromptProps<'sign-in'>) {
  const { PromptID, Origin, Realm } = prompt;
  const [username, password] = [useRef<HTMLInputElement>(null), useRef<HTMLInputElement>(null)];
  const dismiss = dismisser(prompt, steering);
  const submit = () =>
    void steering?.submit({
      Kind: 'answer-sign-in',
      PromptID,
      Username: username.current?.value ?? '',
      Password: password.current?.value ?? '',
    });
  return (
    <Card label={`Sign in to ${Origin}`} onDismiss={dismiss} onSubmit={submit}>
      {Realm && <p class="words">The site says: {Realm}</p>}
      {steering ? (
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

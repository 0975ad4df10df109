import { MAX_CHOSEN_BYTES, MAX_CHOSEN_FILES } from '@wheelhouse/base';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Buttons, Waiting, dismisser, type PromptProps } from './answering.tsx';
import { Card } from './frames.tsx';

const LIMITS = `Up to ${MAX_CHOSEN_BYTES / 1024 ** 2} MB and ${MAX_CHOSEN_FILES} files can be sent at a time.`;

function encode(file: File): Promise<{ Name: string; Base64: string }> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ Name: file.name, Base64: (reader.result as string).split(',').at(1) ?? '' });
    reader.onerror = () => reject(new Error(`${file.name} could not be read. Choose it again.`));
    reader.readAsDataURL(file);
  });
}

/** Answers the page's file chooser with the person's own. */
export function FilesCard({ prompt, state, steering }: PromptProps<'files'>) {
  const { PromptID, Multiple, Accept } = prompt;
  const field = useRef<HTMLInputElement>(null);
  const [status, setStatus] = useState('');
  const dismiss = dismisser(prompt, steering);
  useEffect(() => {
    // It opens by itself while the person's click is fresh.
    if (navigator.userActivation.isActive) field.current?.click();
  }, []);

  async function send(input: HTMLInputElement): Promise<void> {
    const files = [...(input.files ?? [])];
    input.value = '';
    if (!steering || files.length === 0) return;
    if (files.length > MAX_CHOSEN_FILES || files.reduce((sum, { size }) => sum + size, 0) > MAX_CHOSEN_BYTES)
      return setStatus(`That is too much. ${LIMITS}`);
    setStatus('Sending…');
    const encoded = Promise.all(files.map(encode));
    await steering.attempt(encoded.then((Files) => steering.submit({ Kind: 'answer-files', PromptID, Files })));
    setStatus('');
  }

  const noun = Multiple ? 'files' : 'a file';
  return (
    <Card label={`The page asks for ${noun}`} onDismiss={dismiss} onSubmit={() => field.current?.click()}>
      {steering ? (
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

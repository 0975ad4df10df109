import { MAX_TYPED_CHARACTERS, roleMay } from '@wheelhouse/base';
import { useEffect, useMemo, useReducer, useState } from 'preact/hooks';
import { Technical } from '../parts/technical.tsx';
import { Icon } from '../parts/icon.tsx';
import { isFacilitator, type SessionProps } from '../parts/session.ts';
import { VoiceClient } from './voice-client.ts';

function statusOf({ line, loudspeaker, microphoneIsOn }: VoiceClient): string {
  if (!line || line.state.Status === 'connecting') return 'Connecting…';
  if (loudspeaker.isSpeaking) return 'Agent speaking';
  if (line.talking) return 'Listening to you';
  if (microphoneIsOn) return 'Opening the microphone…';
  if (line.state.Talker) return `Listening to ${line.state.Talker.Name}`;
  return line.state.Status === 'unavailable' ? 'Not set up' : 'Microphone off';
}

/** The conversation with the voice agent. Its lines appear in the timeline. */
export function Talk({ connection, attempt }: SessionProps) {
  const [, render] = useReducer((count: number, _change: void) => count + 1, 0);
  const [text, setText] = useState('');
  const [sending, setSending] = useState(0);
  const [isUnsent, setUnsent] = useState(false);
  const [asked, setAsked] = useState(false);
  const voice = useMemo(
    () => new VoiceClient(connection, render, (error) => attempt(Promise.reject(error))),
    [connection],
  );
  useEffect(() => {
    voice.open();
    return () => voice.close();
  }, [voice]);

  const { line, loudspeaker, microphoneIsOn } = voice;
  const { Status, Reason, Notice } = line?.state ?? {};
  const mayTalk = roleMay(connection.identity.Role, ['Participant']);
  const isActive = Status === 'on' || Status === 'connecting';
  const isUnavailable = Status === 'unavailable';
  const isSilent = loudspeaker.muted || loudspeaker.isBlocked;
  if (!mayTalk && !isActive) return null;

  function toggleMicrophone() {
    if (isUnavailable) setAsked(!asked);
    else if (microphoneIsOn) voice.stopTalking();
    else attempt(voice.startTalking());
  }

  function send(event: Event) {
    event.preventDefault();
    if (!text.trim()) return;
    setText('');
    setUnsent(false);
    setSending((count) => count + 1);
    void voice.say(text).then((isDelivered) => {
      setSending((count) => count - 1);
      if (isDelivered) return;
      setUnsent(true);
      setText((since) => `${since} ${text}`.trim());
    });
  }

  return (
    <section class="panel talk" aria-label="Voice agent" data-speaking={loudspeaker.isSpeaking}>
      <div class="one-line">
        {mayTalk && (
          <button
            class={microphoneIsOn ? 'primary' : undefined}
            aria-pressed={microphoneIsOn}
            disabled={!line && !microphoneIsOn}
            title={isUnavailable ? Notice : undefined}
            onClick={toggleMicrophone}
          >
            <Icon name="microphone" />
            Talk
          </button>
        )}
        <small role="status">{statusOf(voice)}</small>
        {isActive && (
          <button
            class={loudspeaker.isBlocked ? undefined : 'quiet'}
            aria-label={isSilent ? 'Listen' : 'Mute the agent'}
            title={isSilent ? 'Listen' : 'Mute the agent'}
            onClick={() => voice.setSound(isSilent)}
          >
            <Icon name={isSilent ? 'silent' : 'sound'} />
            {loudspeaker.isBlocked && 'Listen'}
          </button>
        )}
      </div>
      {Notice && (asked || !isUnavailable) && (
        <div role="alert">
          <p class={isUnavailable ? 'empty' : 'fault'}>{Notice}</p>
          {isFacilitator(connection) && <Technical text={Reason} />}
        </div>
      )}
      {isUnsent && text && <p class="fault">Your message did not get through. It is back in the box.</p>}
      {mayTalk && (Status ? !isUnavailable : text !== '') && (
        <form class="one-line" onSubmit={send}>
          <input
            aria-label="Message to the agent"
            placeholder="Or type to the agent"
            autocomplete="off"
            enterkeyhint="send"
            maxLength={MAX_TYPED_CHARACTERS}
            value={text}
            onInput={({ currentTarget }) => setText(currentTarget.value)}
          />
          <button disabled={!text.trim()}>{sending > 0 && !text ? 'Sending…' : 'Send'}</button>
        </form>
      )}
    </section>
  );
}

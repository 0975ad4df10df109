import { MAX_TYPED_CHARACTERS, roleMay } from '@wheelhouse/base';
import { useEffect, useMemo, useReducer, useState } from 'preact/hooks';
import { Icon } from '../parts/icon.tsx';
import type { SessionProps } from '../session/session-props.ts';
import { VoiceDesk } from './voice-desk.ts';

function statusOf({ line, loudspeaker, microphoneIsOn }: VoiceDesk): string {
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
  const [asked, setAsked] = useState(false);
  const desk = useMemo(
    () => new VoiceDesk(connection, render, (error) => attempt(Promise.reject(error))),
    [connection],
  );
  useEffect(() => {
    void desk.open();
    return () => desk.close();
  }, [desk]);

  const { line, loudspeaker, microphoneIsOn } = desk;
  const { Status, Reason } = line?.state ?? {};
  const mayTalk = roleMay(connection.identity.Role, ['Participant']);
  const isActive = Status === 'on' || Status === 'connecting';
  const isUnavailable = Status === 'unavailable';
  const isSilent = loudspeaker.muted || loudspeaker.isBlocked;
  if (!mayTalk && !isActive) return null;

  function toggleMicrophone() {
    if (isUnavailable) setAsked(!asked);
    else if (microphoneIsOn) desk.stopTalking();
    else attempt(desk.startTalking());
  }

  function send(event: Event) {
    event.preventDefault();
    if (!text.trim()) return;
    desk.say(text);
    setText('');
  }

  return (
    <section class="panel talk" aria-label="Voice agent" data-speaking={loudspeaker.isSpeaking}>
      <div class="one-line">
        {mayTalk && (
          <button
            class={microphoneIsOn ? 'primary' : undefined}
            aria-pressed={microphoneIsOn}
            disabled={!line && !microphoneIsOn}
            title={isUnavailable ? Reason : undefined}
            onClick={toggleMicrophone}
          >
            <Icon name="microphone" />
            Talk
          </button>
        )}
        <small role="status">{statusOf(desk)}</small>
        {isActive && (
          <button
            class={loudspeaker.isBlocked ? undefined : 'quiet'}
            aria-label={isSilent ? 'Listen' : 'Mute the agent'}
            title={isSilent ? 'Listen' : 'Mute the agent'}
            onClick={() => desk.setSound(isSilent)}
          >
            <Icon name={isSilent ? 'silent' : 'sound'} />
            {loudspeaker.isBlocked && 'Listen'}
          </button>
        )}
      </div>
      {mayTalk && Reason && (asked || !isUnavailable) && (
        <p class={isUnavailable ? 'empty' : 'fault'} role="alert">
          {Reason}
        </p>
      )}
      {mayTalk && Status && !isUnavailable && (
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
          <button disabled={!text.trim()}>Send</button>
        </form>
      )}
    </section>
  );
}

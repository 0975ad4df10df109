import type { SessionInvitation } from '@wheelhouse/base';
import { useState } from 'preact/hooks';
import { Icon } from '../parts/icon.tsx';
import { Modal } from '../parts/modal.tsx';
import type { SessionProps } from '../session/session-props.ts';

const ROLES = [
  ['Participant', 'Watches, and can ask for the wheel.'],
  ['Viewer', 'Only watches.'],
  ['Facilitator', 'Decides who drives, and can end the session.'],
] as const;

export function Invite({ connection, attempt }: SessionProps) {
  const [links, setLinks] = useState<SessionInvitation['Links']>();
  const [copied, setCopied] = useState('');
  const show = (shown: typeof links) => {
    setLinks(shown);
    setCopied('');
  };
  return (
    <>
      <button class="collapsing" aria-label="Invite" onClick={() => attempt(connection.call('getLinks').then(show))}>
        <Icon name="invite" />
        <span>Invite</span>
      </button>
      {links && (
        <Modal title="Invite people" onClose={() => show(undefined)}>
          <p>Anyone with a link can join in its role, until the session ends or you reset the link.</p>
          {ROLES.map(([role, meaning]) => (
            <div class="invitation" key={role}>
              <label for={role}>
                <strong>{role}</strong> {meaning}
              </label>
              <input id={role} readOnly value={links[role]} onFocus={({ currentTarget }) => currentTarget.select()} />
              {/* Browsers offer the clipboard only over HTTPS and on localhost. */}
              {isSecureContext && (
                <button
                  aria-label={`Copy the ${role} link`}
                  onClick={() => attempt(navigator.clipboard.writeText(links[role]).then(() => setCopied(role)))}
                >
                  {copied === role ? 'Copied' : 'Copy'}
                </button>
              )}
              <button
                class="quiet"
                aria-label={`Reset the ${role} link`}
                title="The old link stops working. Those who have joined stay."
                onClick={() => attempt(connection.call('revokeLink', { Role: role }).then(show))}
              >
                Reset
              </button>
            </div>
          ))}
        </Modal>
      )}
    </>
  );
}

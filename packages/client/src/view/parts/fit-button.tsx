import { Icon } from '../../ui/icon.tsx';
import type { Stage } from './part.tsx';

export function FitButton({ stage }: { stage: Stage }) {
  const { fitting } = stage;
  if (!stage.drives || !fitting?.offered) return null;
  const toggle = () => {
    stage.attempt(fitting.set(!fitting.fitted));
    stage.focus();
  };
  return (
    <button class="fit" part="button fit" onClick={toggle}>
      <Icon name={fitting.fitted ? 'globe' : 'fit'} /> {fitting.fitted ? 'Full size' : 'Fit to me'}
    </button>
  );
}

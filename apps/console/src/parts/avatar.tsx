const TINTS = 6;
const letters = new Intl.Segmenter();

export function Avatar({ name }: { name: string }) {
  const words = name.split(/\s+/).slice(0, 2);
  const initials = words.map((word) => letters.segment(word).containing(0)?.segment).join('');
  const tint = Array.from(name).reduce((sum, letter) => sum + (letter.codePointAt(0) ?? 0), 0) % TINTS;
  return (
    <span class="badge avatar" aria-hidden="true" style={{ '--hue': 20 + (tint * 360) / TINTS }}>
      {initials.toUpperCase()}
    </span>
  );
}

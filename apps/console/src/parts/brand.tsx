const MARK = new URL('icon.svg', import.meta.url).href;

export function Brand() {
  return (
    <h1 class="brand">
      <img src={MARK} alt="" width="26" height="26" />
      <span>Wheelhouse</span>
    </h1>
  );
}

const BROWSER_SCHEME = /^(https?|about|blob|data|javascript|file|filesystem|view-source|devtools|chrome[\w-]*):/i;

/** Whether the browser would hand this absolute address to another program, as it does `mailto:` and `tel:`. */
export const isProgramAddress = (url: string): boolean => /^[a-z][a-z\d+.-]*:/i.test(url) && !BROWSER_SCHEME.test(url);

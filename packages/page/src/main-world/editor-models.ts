// A code editor draws only the lines in view. Its whole text is in objects that only the page's own world can see.
import { SIGNAL } from '../protocol.ts';
import { dispatch, listen } from './natives.ts';

interface Model {
  getValue(): unknown;
}
interface View {
  state: { doc: { toString(): string } };
}
/** What CodeMirror 5, Ace and two generations of CodeMirror 6 leave on their elements. */
interface Host extends Element {
  CodeMirror?: Model;
  env?: { editor?: Model };
  cmView?: { view?: View };
  cmTile?: { view?: View };
}
interface Monaco {
  editor?: { getModels(): (Model & { uri: { toString(): string } })[] };
}

const NativeCustomEvent = CustomEvent;

function textOf(element: Host): unknown {
  const view = (element.cmTile ?? element.cmView)?.view;
  if (view) return view.state.doc.toString();
  const frame = element.closest<Host>('.CodeMirror,.ace_editor,.monaco-editor');
  if (!frame || (element.hasAttribute('contenteditable') && !element.matches('.CodeMirror-code'))) return undefined;
  const monacoModel = () =>
    (window as { monaco?: Monaco }).monaco?.editor
      ?.getModels()
      .find(({ uri }) => uri.toString() === frame.getAttribute('data-uri'));
  return (frame.CodeMirror ?? frame.env?.editor ?? monacoModel())?.getValue();
}

export function answerForEditors(): void {
  listen(window, SIGNAL.askEditor, (event) => {
    try {
      const [editor] = event.composedPath();
      const detail = textOf(editor as Host);
      if (typeof detail === 'string') dispatch(editor, new NativeCustomEvent(SIGNAL.editorText, { detail }));
    } catch {
      // It only looked like one of them, and is read as it is drawn.
    }
  });
}

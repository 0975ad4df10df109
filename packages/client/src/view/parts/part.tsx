// The elements that may stand beside a view, and how they find it.
import type { RemoteBrowserHumanInput } from '@wheelhouse/base';
import { render, type FunctionComponent } from 'preact';
import type { SessionConnection } from '../../session/session-connection.ts';
import { driverOf } from '../../ui/driver.ts';
import type { Fitting } from '../fitting.ts';
import { attachStyledShadow } from '../view-style.ts';

/** What a view offers the elements beside it. */
export interface Stage {
  readonly host: HTMLElement;
  readonly connection: SessionConnection | undefined;
  /** Whether this person's input reaches the page just now. */
  readonly drives: boolean;
  readonly fitting: Fitting | undefined;
  /** Gives the keyboard to the page. */
  focus(): void;
  /** Says why, if the work fails. */
  attempt(work: Promise<unknown>): void;
  /** Sends a command, and gives the keyboard to where it is needed next. */
  command(input: RemoteBrowserHumanInput): void;
}

export interface PartProps {
  stage: Stage;
  connection: SessionConnection;
}

export const stages = new WeakMap<Element, Stage>();
const parts = new Map<HTMLElement, () => void>();

/** The view that `for` names, or else the nearest. */
function viewOf(part: HTMLElement): Element | null {
  const id = part.getAttribute('for');
  if (id) return (part.getRootNode() as Document | ShadowRoot).getElementById(id);
  for (let around = part.parentNode; around; around = around.parentNode) {
    const view = around.querySelector('wheelhouse-view');
    if (view) return view;
  }
  return null;
}

export const partsOf = (view: Element): HTMLElement[] => [...parts.keys()].filter((part) => viewOf(part) === view);

export const drawParts = (): void => parts.forEach((draw) => draw());

export function definePart(name: string, style: string, Content: FunctionComponent<PartProps>): void {
  class Part extends HTMLElement {
    static readonly observedAttributes = ['for'];
    readonly #root = attachStyledShadow(this, style);

    connectedCallback(): void {
      parts.set(this, () => this.#draw());
      this.#draw();
    }

    disconnectedCallback(): void {
      parts.delete(this);
      render(null, this.#root);
    }

    attributeChangedCallback(): void {
      if (this.isConnected) this.#draw();
    }

    #draw(): void {
      const view = viewOf(this);
      const stage = view && stages.get(view);
      const connection = stage?.connection;
      this.setAttribute('driver', connection ? driverOf(connection).kind : 'unknown');
      render(connection && <Content stage={stage} connection={connection} />, this.#root);
    }
  }
  customElements.define(name, Part);
}

import type { Person } from '@wheelhouse/base';

/** Names that look or sound alike have one key. */
const keyOf = (name: string) =>
  name
    .normalize('NFKC')
    .replace(/[\s\p{Default_Ignorable_Code_Point}]/gu, '')
    .toLowerCase();

/**
 * Each person's one name, which is nobody else's: a second Sam is "Sam (2)". Whoever leaves keeps theirs, since notes
 * and the timeline still speak of them.
 */
export class Names {
  readonly #people = new Map<string, { asked: string; given: string; isFixed: boolean }>();
  /** For each name in use, the last number that was added to it. */
  readonly #taken = new Map<string, number>();

  constructor(private readonly onRename: (person: Person) => void) {}

  /** The person under the name that they have now. */
  readonly current = <Someone extends Person>(person: Someone): Someone => ({
    ...person,
    Name: this.#people.get(person.ParticipantID)?.given ?? person.Name,
  });

  /** Whether it is the name that they have, or the one that they asked for. */
  answersTo({ ParticipantID, Name }: Person): boolean {
    const known = this.#people.get(ParticipantID);
    return Name === known?.asked || Name === known?.given;
  }

  /** For a person who connects or asks for the wheel. The name that they bring counts, unless one was `set`. */
  meet<Someone extends Person>(person: Someone): Someone {
    return this.#people.get(person.ParticipantID)?.isFixed ? this.current(person) : this.#name(person, false);
  }

  /** From now on only this renames them, since a token or a connection may be older than the name. */
  set<Someone extends Person>(person: Someone): Someone {
    return this.#name(person, true);
  }

  #name<Someone extends Person>(person: Someone, isFixed: boolean): Someone {
    const { ParticipantID, Name: asked } = person;
    const before = this.#people.get(ParticipantID);
    if (before && this.answersTo(person)) {
      before.isFixed = isFixed;
      return this.current(person);
    }
    if (before) this.#taken.delete(keyOf(before.given));
    const given = this.#claim(asked);
    this.#people.set(ParticipantID, { asked, given, isFixed });
    if (before && before.given !== given) this.onRename({ ParticipantID, Name: given });
    return this.current(person);
  }

  #claim(asked: string): string {
    let number = this.#taken.get(keyOf(asked)) ?? 1;
    let given = asked;
    while (this.#taken.has(keyOf(given))) given = `${asked} (${++number})`;
    this.#taken.set(keyOf(given), 1).set(keyOf(asked), number);
    return given;
  }
}

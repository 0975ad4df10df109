// The page stands still during one call from the server, so what is worked out in it holds until the next.

let moment = 0;

export function nextMoment(): void {
  moment++;
}

/** `work`, done once for each key in a moment. */
export function oncePerMoment<Key, Value>(work: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  let knownAt = moment;
  return (key) => {
    if (knownAt !== moment) known.clear();
    knownAt = moment;
    let value = known.get(key);
    if (value === undefined && !known.has(key)) known.set(key, (value = work(key)));
    return value as Value;
  };
}

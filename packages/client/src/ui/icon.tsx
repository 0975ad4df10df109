const ring = (radius: number, x = 12, y = 12) =>
  `M${x - radius} ${y}a${radius} ${radius} 0 1 0 ${2 * radius} 0a${radius} ${radius} 0 1 0 ${-2 * radius} 0`;

const paths = {
  wheel: `${ring(7)}${ring(2)}M12 2v8m0 4v8M3.3 7l7 4m3.4 2 7 4M3.3 17l7-4m3.4-2 7-4`,
  agent: 'M12 3l2.2 6.8L21 12l-6.8 2.2L12 21l-2.2-6.8L3 12l6.8-2.2z',
  person: `${ring(4, 12, 8)}M4.5 20a7.5 6 0 0 1 15 0`,
  invite: `${ring(3.5, 9, 8)}M2.5 20a6.5 6 0 0 1 13 0M19 8v6m-3-3h6`,
  globe: `${ring(9)}M3 12h18M12 3c-5 5-5 13 0 18 5-5 5-13 0-18`,
  check: 'M5 12.5l4.5 4.5L19 7.5',
  close: 'M6 6l12 12M18 6L6 18',
  alert: `${ring(9)}M12 7.5v5.5m0 3.4v.1`,
  lock: 'M5 11h14v9H5zm3 0V8a4 4 0 0 1 8 0v3',
  power: 'M12 3v8M7 6a8 8 0 1 0 10 0',
  download: 'M12 4v11m-4.5-4.5L12 15l4.5-4.5M5 20h14',
  message: 'M4 5h16v11H10l-4 4v-4H4z',
  back: 'M19 12H5m6-6-6 6 6 6',
  forward: 'M5 12h14m-6-6 6 6-6 6',
  up: 'M6 15l6-6 6 6',
  down: 'M6 9l6 6 6-6',
  reload: 'M19.5 12a7.5 7.5 0 1 1-2.2-5.3L19.5 9m0-5v5h-5',
  fit: 'M8 3h8a1 1 0 0 1 1 1v16a1 1 0 0 1-1 1H8a1 1 0 0 1-1-1V4a1 1 0 0 1 1-1zm3 15h2',
  plus: 'M12 5v14M5 12h14',
  flag: 'M6 21V4m0 1h12l-3 4 3 4H6',
  help: `${ring(9)}M9.5 9.5a2.5 2.5 0 1 1 3.6 2.2c-.7.4-1.1.9-1.1 1.8m0 3v.1`,
  shield: 'M12 3l7.5 3v5.5c0 4.5-3 8-7.5 9.5-4.5-1.5-7.5-5-7.5-9.5V6zm-3 9 2.2 2.2L15 10',
  pointer: 'M5 4l5.5 15 2.3-6.2L19 10.5z',
  microphone: 'M9 6a3 3 0 0 1 6 0v5a3 3 0 0 1-6 0zM5.5 11a6.5 6.5 0 0 0 13 0M12 17.5V21',
  sound: 'M4 9.5v5h3.5L12 19V5L7.5 9.5zM15.5 9a4 4 0 0 1 0 6M18 6.5a7.5 7.5 0 0 1 0 11',
  silent: 'M4 9.5v5h3.5L12 19V5L7.5 9.5zM16 9.5l5 5m0-5-5 5',
  record: `${ring(9)}${ring(3)}${ring(1)}`,
  spinner: 'M12 4a8 8 0 1 1-8 8',
};
export type IconName = keyof typeof paths;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" data-icon={name} viewBox="0 0 24 24" aria-hidden="true">
      <path d={paths[name]} />
    </svg>
  );
}

// Stand-ins for the handles of files on a person's disk. What a page writes to one becomes a download.

type Written = BufferSource | Blob | string;

/** Lets `instanceof` hold. The methods are not enumerable, so that a page can still store the object. */
function standIn<T>(prototype: object, fields: object, methods: Record<string, unknown>): T {
  const properties = Object.getOwnPropertyDescriptors(fields);
  for (const [name, value] of Object.entries(methods)) properties[name] = { value };
  return Object.create(prototype, properties) as T;
}

const KEEP_ADDRESS_MS = 60_000;

function download(file: File): void {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement('a'), { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_ADDRESS_MS);
}

function writable(initial: Blob, onClose: (content: Blob) => void): FileSystemWritableFileStream {
  let content = initial;
  let position = 0;
  const resized = (size: number) =>
    new Blob([content.slice(0, size), new Uint8Array(Math.max(0, size - content.size))]);
  const stream = new WritableStream<FileSystemWriteChunkType>({
    write(chunk) {
      const isCommand = typeof chunk === 'object' && !(chunk instanceof Blob) && 'type' in chunk;
      const command: WriteParams = isCommand ? chunk : { type: 'write', data: chunk as Written };
      position = command.position ?? position;
      if (command.type === 'truncate') {
        content = resized(command.size ?? 0);
        position = Math.min(position, content.size);
      } else if (command.type === 'write') {
        const data = new Blob([command.data ?? '']);
        content = new Blob([resized(position), data, content.slice(position + data.size)]);
        position += data.size;
      }
    },
    close: () => onClose(content),
  });
  const write = (chunk: FileSystemWriteChunkType) => {
    const writer = stream.getWriter();
    const written = writer.write(chunk);
    writer.releaseLock();
    return written;
  };
  return Object.assign(stream, {
    write,
    seek: (to: number) => write({ type: 'seek', position: to }),
    truncate: (size: number) => write({ type: 'truncate', size }),
  });
}

export function handleOf(given: File): FileSystemFileHandle {
  let file = given;
  const granted = () => Promise.resolve('granted');
  const save = (content: Blob) => download((file = new File([content], file.name, { type: file.type })));
  const handle: FileSystemFileHandle = standIn(
    FileSystemFileHandle.prototype,
    { kind: 'file', name: file.name },
    {
      getFile: () => Promise.resolve(file),
      createWritable: (options?: FileSystemCreateWritableOptions) =>
        Promise.resolve(writable(options?.keepExistingData ? file : new Blob(), save)),
      isSameEntry: (other: unknown) => Promise.resolve(other === handle),
      queryPermission: granted,
      requestPermission: granted,
    },
  );
  return handle;
}

export const entryOf = (file: File): object => ({
  isFile: true,
  isDirectory: false,
  name: file.name,
  fullPath: `/${file.name}`,
  file: (use: (file: File) => void) => void setTimeout(() => use(file)),
});

/** Leaves room for headers, encryption and a tunnel in any path's packets. */
const MAX_PAYLOAD_BYTES = 1100;

function slices(data: Buffer): Buffer[] {
  return Array.from({ length: Math.ceil(data.length / MAX_PAYLOAD_BYTES) }, (_, index) =>
    data.subarray(index * MAX_PAYLOAD_BYTES, (index + 1) * MAX_PAYLOAD_BYTES),
  );
}

/** What lets a receiver notice a missing frame, and a router leave out a temporal layer. */
export interface Vp8Place {
  frameNumber: number;
  /** Counts the frames of layer 0. */
  baseNumber: number;
  layer: number;
}

/** RFC 7741, with a 15-bit picture id. Every upper frame depends on layer 0 alone, so each is a point to switch at. */
export function vp8Payloads(frame: Buffer, { frameNumber, baseNumber, layer }: Vp8Place): Buffer[] {
  const [EXTENDED, START, HAS_PICTURE_ID_AND_LAYER, LONG_PICTURE_ID, LAYER_SYNC] = [0x80, 0x10, 0xe0, 0x80, 0x20];
  const pictureId = [LONG_PICTURE_ID | ((frameNumber >> 8) & 0x7f), frameNumber & 0xff];
  const place = [HAS_PICTURE_ID_AND_LAYER, ...pictureId, baseNumber & 0xff, layer && (layer << 6) | LAYER_SYNC];
  return slices(frame).map((slice, index) =>
    Buffer.concat([Buffer.of(EXTENDED | (index === 0 ? START : 0), ...place), slice]),
  );
}

/** RFC 6184, packetization mode 1: each NAL unit whole if it fits, else in FU-A fragments. */
export function h264Payloads(frame: Buffer): Buffer[] {
  const [FU_A, FIRST, LAST] = [28, 0x80, 0x40];
  return nalUnits(frame).flatMap((unit) => {
    if (unit.length <= MAX_PAYLOAD_BYTES + 1) return [unit];
    const header = unit.readUInt8(0);
    return slices(unit.subarray(1)).map((slice, index, all) => {
      const place = (index === 0 ? FIRST : 0) | (index === all.length - 1 ? LAST : 0);
      return Buffer.concat([Buffer.of((header & 0xe0) | FU_A, place | (header & 0x1f)), slice]);
    });
  });
}

const START_CODE = Buffer.of(0, 0, 1);

function nalUnits(frame: Buffer): Buffer[] {
  const units: Buffer[] = [];
  for (let start = frame.indexOf(START_CODE); start >= 0;) {
    const next = frame.indexOf(START_CODE, start + START_CODE.length);
    // A start code may have a third zero before it.
    const end = next < 0 ? frame.length : next - (frame[next - 1] === 0 ? 1 : 0);
    units.push(frame.subarray(start + START_CODE.length, end));
    start = next;
  }
  return units;
}

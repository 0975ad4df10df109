export interface Feedback {
  /** A picture loss indication (RFC 4585) or a full intra request (RFC 5104). */
  wantsKeyFrame: boolean;
  /** The sequence numbers in generic NACKs (RFC 4585). */
  lost: number[];
}

const [TRANSPORT_FEEDBACK, NACK, PAYLOAD_FEEDBACK, PLI, FIR] = [205, 1, 206, 1, 4];
const FEEDBACK_HEADER_BYTES = 12;

/** What a compound RTCP packet asks of the sender. */
export function readFeedback(rtcp: Buffer): Feedback {
  const feedback: Feedback = { wantsKeyFrame: false, lost: [] };
  for (let at = 0, end = 0; at + 4 <= rtcp.length; at = end) {
    end = Math.min(rtcp.length, at + 4 * (rtcp.readUInt16BE(at + 2) + 1));
    const [format, type] = [rtcp.readUInt8(at) & 0x1f, rtcp[at + 1]];
    if (type === PAYLOAD_FEEDBACK && (format === PLI || format === FIR)) feedback.wantsKeyFrame = true;
    if (type !== TRANSPORT_FEEDBACK || format !== NACK) continue;
    for (let entry = at + FEEDBACK_HEADER_BYTES; entry + 4 <= end; entry += 4) {
      const [first, mask] = [rtcp.readUInt16BE(entry), 2 * rtcp.readUInt16BE(entry + 2) + 1];
      for (let bit = 0; bit <= 16; bit++) if (mask & (1 << bit)) feedback.lost.push((first + bit) % 2 ** 16);
    }
  }
  return feedback;
}

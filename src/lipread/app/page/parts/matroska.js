// Timed JPEG frames as a video file, so that what was just said can be kept as a take.

/** An element: its id, its size in eight bytes, and its content. */
function element(id, ...content) {
  const body = new Blob(content);
  return new Blob([Uint8Array.from(id), unsigned((1n << 56n) | BigInt(body.size)), body]);
}

function unsigned(value) {
  const bytes = new DataView(new ArrayBuffer(8));
  bytes.setBigUint64(0, BigInt(value));
  return bytes;
}

const KEY_FRAME_OF_TRACK_1 = Uint8Array.of(0x81, 0, 0, 0x80);

export function videoOf(frames) {
  const [{ time: start, width, height }] = frames;
  const size = element([0xe0], element([0xb0], unsigned(width)), element([0xba], unsigned(height)));
  const [number, type, codec] = [element([0xd7], unsigned(1)), element([0x83], unsigned(1)), element([0x86], "V_MJPEG")];
  const tracks = element([0x16, 0x54, 0xae, 0x6b], element([0xae], number, type, codec, size));
  const info = element([0x15, 0x49, 0xa9, 0x66], element([0x2a, 0xd7, 0xb1], unsigned(1e6))); // ticks of 1 ms
  const clusters = frames.map(({ time, jpeg }) =>
    element(
      [0x1f, 0x43, 0xb6, 0x75],
      element([0xe7], unsigned(Math.round((time - start) * 1000))),
      element([0xa3], KEY_FRAME_OF_TRACK_1, jpeg),
    ),
  );
  const header = element([0x1a, 0x45, 0xdf, 0xa3], element([0x42, 0x82], "matroska"));
  return new Blob([header, element([0x18, 0x53, 0x80, 0x67], info, tracks, ...clusters)]);
}

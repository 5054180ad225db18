// Just enough of the Protocol Buffers wire format to take an ONNX file apart and add to one.
import { sum } from "./text.js";

// A field starts with a tag, which is 8 * its number + its wire type.
const LENGTH_DELIMITED = 2;

/**
 * Return a message's fields that have this number and hold bytes, or none if it is cut short.
 * `content` is a field's value, and `encoded` is the whole field, with its tag and length.
 * @param {Uint8Array} message
 * @param {number} fieldNumber
 */
export function readFields(message, fieldNumber) {
  let position = 0;

  // Each byte has seven bits of the number, lowest first. Its top bit says that more follow.
  function readVarint() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = message[position++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  const fields = [];
  while (position < message.length) {
    const start = position;
    const tag = readVarint();
    const length = readVarint();
    // The only other fields in these messages are integers, so that varint was the whole value.
    if (tag % 8 !== LENGTH_DELIMITED) continue;
    const content = message.subarray(position, position + length);
    position += length;
    if (tag >> 3 === fieldNumber)
      fields.push({ content, encoded: message.subarray(start, position) });
  }
  return position === message.length ? fields : [];
}

/** @param {number} value @returns {number[]} */
function encodeVarint(value) {
  return value < 128 ? [value] : [128 | (value % 128), ...encodeVarint(value >>> 7)];
}

/**
 * Return a copy of a message with one more field, whose value is these parts joined.
 * @param {Uint8Array} message
 * @param {number} fieldNumber
 * @param {Uint8Array[]} parts
 */
export function appendField(message, fieldNumber, parts) {
  const length = sum(parts.map((part) => part.length));
  const header = [...encodeVarint(8 * fieldNumber + LENGTH_DELIMITED), ...encodeVarint(length)];
  const joined = new Uint8Array(message.length + header.length + length);
  let position = 0;
  for (const part of [message, header, ...parts]) {
    joined.set(part, position);
    position += part.length;
  }
  return joined;
}

// Converts between plain arrays and ONNX Runtime's tensors.
import * as ort from "onnxruntime-web/wasm";

/**
 * Return rows of ids as a tensor [rows, width]. Short rows are padded with 0, which is END.
 * @param {number[][]} rows
 * @returns {ort.Tensor}
 */
export function paddedIds(rows, width = Math.max(...rows.map((row) => row.length))) {
  const data = new BigInt64Array(rows.length * width);
  rows.forEach((row, i) => data.set(row.map(BigInt), i * width));
  return new ort.Tensor("int64", data, [rows.length, width]);
}

/**
 * Return a tensor of these values. Without a shape it is a scalar.
 * @param {"int64" | "int32" | "float32" | "bool"} type
 * @param {number[]} values
 * @param {number[]} shape
 * @returns {ort.Tensor}
 */
export function tensor(type, values, shape = []) {
  if (type === "int64") return new ort.Tensor(type, BigInt64Array.from(values, BigInt), shape);
  if (type === "int32") return new ort.Tensor(type, Int32Array.from(values), shape);
  if (type === "bool") return new ort.Tensor(type, Uint8Array.from(values), shape);
  return new ort.Tensor(type, Float32Array.from(values), shape);
}

/**
 * Return the rows along a tensor's last axis, as arrays of numbers.
 * @param {ort.Tensor} source
 */
export function rowsOf(source) {
  const values = Array.from(/** @type {Float32Array} */ (source.data), Number);
  const width = source.dims[source.dims.length - 1];
  return Array.from({ length: values.length / width }, (_, i) =>
    values.slice(i * width, (i + 1) * width),
  );
}

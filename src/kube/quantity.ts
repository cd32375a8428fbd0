const BINARY_SUFFIXES = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const DECIMAL_EXPONENTS: Record<string, number> = {
  n: -9,
  u: -6,
  m: -3,
  k: 3,
  M: 6,
  G: 9,
  T: 12,
  P: 15,
  E: 18,
};
const QUANTITY = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|[eE]([+-]?\d{1,2})|([numkMGTPE]))?$/;

/** A Kubernetes quantity (`1Gi`, `500m`, `1e3`) in billionths, rounded up as the server does. */
export function parseQuantity(value: unknown): bigint | undefined {
  const match = typeof value === 'string' || typeof value === 'number' ? QUANTITY.exec(String(value)) : null;
  if (!match) return undefined;
  const [, sign, whole = '', fraction = '', binary = '', exponent, decimal = ''] = match;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(BINARY_SUFFIXES.indexOf(binary) + 1);
  const shift = 9 - fraction.length + Number(exponent ?? DECIMAL_EXPONENTS[decimal] ?? 0);
  const scale = 10n ** BigInt(Math.abs(shift));
  const billionths = shift >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return sign === '-' ? -billionths : billionths;
}

/** Negative, zero or positive, as for sorting. Undefined unless both are quantities. */
export function compareQuantities(a: unknown, b: unknown): number | undefined {
  const [left, right] = [parseQuantity(a), parseQuantity(b)];
  return left === undefined || right === undefined ? undefined : Math.sign(Number(left - right));
}

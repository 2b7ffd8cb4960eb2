/** An amount of money, or null where it is not known. */
export type Amount = number | null;

export function multiplyAmount(amount: Amount, factor: number, decimals = 2): Amount {
  return amount === null ? null : roundAmount(amount * factor, decimals);
}

/** Unknown if any part is, so that a part never passes for the whole. */
export function sumAmounts(amounts: Amount[], decimals = 2): Amount {
  return amounts.includes(null) ? null : sumKnownAmounts(amounts, decimals);
}

export function sumKnownAmounts(amounts: Amount[], decimals = 2): number {
  return roundAmount(
    amounts.reduce<number>((sum, amount) => sum + (amount ?? 0), 0),
    decimals,
  );
}

/** Halves go away from zero, also where a binary fraction falls just short of one, as 730 × 0.0225 does. */
function roundAmount(amount: number, decimals: number): number {
  const scale = 10 ** decimals;
  // Adding 0 turns -0 into 0.
  return (Math.sign(amount) * Math.round(Math.abs(amount) * scale + 1e-6)) / scale + 0;
}

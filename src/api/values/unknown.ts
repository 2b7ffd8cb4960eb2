/** Stands for what only AWS can say. A plan knows its own placeholder by the same text. */
export const UNKNOWN = '(known after apply)';

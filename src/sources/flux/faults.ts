import { InputError, MachineError } from '../../model/errors.js';

/** For a first look at a file. A fault in it is reported by whoever reads it in earnest. */
export function unlessBroken<Result>(read: () => Result, fallback: Result): Result {
  try {
    return read();
  } catch (error) {
    return unlessInputError(error, fallback);
  }
}

export function unlessInputError<Fallback>(error: unknown, fallback: Fallback): Fallback {
  if (error instanceof InputError && !(error instanceof MachineError)) return fallback;
  throw error;
}

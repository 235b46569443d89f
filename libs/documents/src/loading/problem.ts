export interface Location {
  file: string;
  line: number;
}

/** Why a file cannot be read as documents. */
export interface Problem extends Location {
  message: string;
}

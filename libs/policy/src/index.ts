export type { Identity, User } from './identity.ts';

import { type DescMethod, getOption } from '@bufbuild/protobuf';
import { createContext, use } from 'react';
import { access } from '#proto/rpc/v1/rpc';

export interface Operator {
  name: string;
  /** The domains in which each role is held. */
  roles: Record<string, string[]>;
}

export const SignedIn = createContext<Operator>({ name: '', roles: {} });

/** Says whether the operator has a role that a method asks for. It only tidies the page: the services decide. */
export function useMay(): (method: DescMethod) => boolean {
  const { roles } = use(SignedIn);
  return (method) => getOption(method, access).roles.some((role) => role in roles);
}

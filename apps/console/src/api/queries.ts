import type { DescMethod } from '@bufbuild/protobuf';
import {
  keepPreviousData,
  useMutation,
  type UseMutationResult,
  useQuery,
  useQueryClient,
  type UseQueryResult,
} from '@tanstack/react-query';
import { type Answer, allPages, call, type Request } from './rpc.ts';

export const REFRESH_MS = 5000;

export function keyOf(method: DescMethod, request: object): unknown[] {
  return [method.parent.name, method.name, request];
}

/** A `live` answer is refreshed, and stays on the page while the next one loads. */
export function useAnswer<Method extends DescMethod>(
  method: Method,
  request: Request<Method>,
  { live = false, enabled = true } = {},
): UseQueryResult<Answer<Method>> {
  return useQuery({
    queryKey: keyOf(method, request),
    queryFn: ({ signal }) => call(method, request, signal),
    enabled,
    ...(live && { refetchInterval: REFRESH_MS, placeholderData: keepPreviousData }),
  });
}

export function useAllPages<Method extends DescMethod>(
  method: Method,
  request: Request<Method>,
): UseQueryResult<Answer<Method>[]> {
  return useQuery({ queryKey: [...keyOf(method, request), 'all'], queryFn: () => allPages(method, request) });
}

/** Whether it succeeds or is refused, the page is read again: a refusal often means that it was out of date. */
export function useAction<Method extends DescMethod>(
  method: Method,
): UseMutationResult<Answer<Method>, Error, Request<Method>> {
  const queries = useQueryClient();
  return useMutation({
    mutationFn: (request: Request<Method>) => call(method, request),
    onSettled: () => void queries.invalidateQueries(),
    // Otherwise a decision made offline would be sent later, unattended.
    networkMode: 'always',
  });
}

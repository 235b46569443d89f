import {
  create,
  type DescMethod,
  fromJson,
  type JsonValue,
  type MessageInitShape,
  type MessageShape,
  toJsonString,
} from '@bufbuild/protobuf';

export type Request<Method extends DescMethod> = MessageInitShape<Method['input']>;
export type Answer<Method extends DescMethod> = MessageShape<Method['output']>;
/** The last page of a list has no token. */
type Page<Method extends DescMethod> = Answer<Method> & { nextPageToken?: string };

export async function call<Method extends DescMethod>(
  method: Method,
  request: Request<Method>,
  signal?: AbortSignal,
): Promise<Answer<Method>> {
  const json = await askGateway(`/api/${method.parent.name}/${method.name}`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: toJsonString(method.input, create(method.input, request)),
    signal,
  });
  return fromJson(method.output, json as JsonValue, { ignoreUnknownFields: true }) as Answer<Method>;
}

export async function pageOf<Method extends DescMethod>(
  method: Method,
  request: Request<Method>,
  pageToken: string,
  signal?: AbortSignal,
): Promise<Page<Method>> {
  return (await call(method, { ...request, pageToken }, signal)) as Page<Method>;
}

export async function allPages<Method extends DescMethod>(
  method: Method,
  request: Request<Method>,
): Promise<Answer<Method>[]> {
  const pages: Answer<Method>[] = [];
  let pageToken: string | undefined = '';
  do {
    const page: Page<Method> = await pageOf(method, { ...request, pageSize: 1000 }, pageToken);
    pages.push(page);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return pages;
}

/** The session is a cookie that no script can read. Without one, the browser goes to sign in and comes back here. */
export async function askGateway(path: string, init?: RequestInit): Promise<unknown> {
  const response = await fetch(path, init).catch((cause: unknown) => {
    throw new Error('The bus does not answer.', { cause });
  });
  if (response.status === 401) {
    location.assign(`/auth/login?next=${encodeURIComponent(location.pathname + location.search)}`);
    return new Promise(() => {});
  }
  if (response.ok) return response.status === 204 ? null : response.json();
  const { message } = (await response.json().catch(() => ({}))) as { message?: string };
  throw new Error(message ?? `The bus answered with HTTP ${response.status}.`);
}

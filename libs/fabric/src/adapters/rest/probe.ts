import type { HttpOrigin } from '../../http/origin.ts';
import { checkStatus } from '../../http/response.ts';
import type { Attempt } from '../adapter.ts';
import { BackendFailure } from '../failure.ts';

/** A health path must answer 2xx. Without one, any answer of the server itself is a sign of life. */
export async function probeHttp(origin: HttpOrigin, healthPath: string | undefined, attempt: Attempt): Promise<void> {
  const request = healthPath
    ? { method: 'GET', path: healthPath }
    : { method: 'HEAD', path: origin.pathname + origin.search };
  const response = await origin.send(request, attempt);
  if (healthPath || response.status !== 401) checkStatus(response);
  if (healthPath && response.status >= 300) {
    throw new BackendFailure('busy', `The backend's health path answered HTTP ${response.status}.`);
  }
}

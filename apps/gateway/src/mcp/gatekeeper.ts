import type { IncomingMessage } from 'node:http';
import { Injectable } from '@nestjs/common';
import { PdpService, type Recognition, Standing } from '#proto/pdp/v1/pdp';
import { ServiceContext } from '#service';
import { Authenticator } from '../auth/index.ts';
import { ErrorCode, McpError } from './errors.ts';
import { Recorder } from './recorder.ts';
import type { McpRequest } from './request.ts';

type Knock = Pick<McpRequest, 'http' | 'caller'> & Partial<McpRequest>;

/** Turns away callers whom the PDP does not know, with the 401 or 403 that tells a host what to do. */
@Injectable()
export class Gatekeeper {
  constructor(
    private readonly context: ServiceContext,
    private readonly authenticator: Authenticator,
    private readonly recorder: Recorder,
  ) {}

  async recognize(request: Knock): Promise<void> {
    await this.demandKnown(request, await this.context.peers.client(PdpService).recognize(request.caller));
  }

  async demandKnown(request: Knock, recognition: Recognition | undefined): Promise<void> {
    if (recognition?.standing === Standing.KNOWN) return;
    if (recognition?.standing === Standing.UNAUTHENTICATED) throw this.unauthenticated(request.http);
    this.recorder.demandRoom();
    if (recognition?.recordJson) await this.recorder.record(request, recognition.recordJson, { outcome: 'forbidden' });
    throw this.forbidden();
  }

  unauthenticated(http: IncomingMessage): McpError {
    const headers = { 'www-authenticate': this.authenticator.challenge(http) };
    return new McpError(401, ErrorCode.unauthenticated, 'This needs an access token.', { headers });
  }

  forbidden(): McpError {
    return new McpError(403, ErrorCode.forbidden, 'This client or user is not known to the bus, or has been revoked.');
  }

  insufficientScope(http: IncomingMessage, scopes: string[]): McpError {
    const headers = { 'www-authenticate': this.authenticator.challenge(http, scopes) };
    return new McpError(403, ErrorCode.forbidden, `insufficient_scope: this needs a token with ${scopes.join(', ')}.`, {
      headers,
    });
  }
}

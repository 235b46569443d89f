import { type ApplyFolderRequest, DevService } from '#proto/registry/v1/dev';
import { Code, RpcError } from '#rpc';
import { Serves, ServiceContext } from '#service';
import { Revisions } from '../catalog/revisions.ts';
import { Assessor } from '../changes/assessor.ts';
import { requirePassed } from '../changes/gates.ts';
import { readSubmission } from '../changes/submission.ts';
import { registrySettings } from '../settings.ts';

export const DEV_SOURCE = 'dev';

/** The one way around review, which exists only under `mcpbus dev`. */
@Serves(DevService)
export class DevRpc {
  readonly #enabled: boolean;

  constructor(
    private readonly revisions: Revisions,
    private readonly assessor: Assessor,
    context: ServiceContext,
  ) {
    this.#enabled = context.config.get(registrySettings).dev;
  }

  async applyFolder({ documentsJson }: ApplyFolderRequest): Promise<{ revision: number }> {
    if (!this.#enabled) throw new RpcError(Code.PERMISSION_DENIED, 'This registry was not started by mcpbus dev.');
    return this.revisions.exclusively(async ({ state, commit }) => {
      const desired = readSubmission(DEV_SOURCE, documentsJson, state, this.assessor.limits);
      const proposal = this.assessor.propose(state, DEV_SOURCE, desired);
      requirePassed(proposal, 'The documents do not pass the gates.');
      if (proposal.edits.length > 0) await commit(proposal.after, proposal.edits);
      return { revision: proposal.after.revision };
    });
  }
}

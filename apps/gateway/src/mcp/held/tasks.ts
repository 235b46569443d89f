import { Injectable } from '@nestjs/common';
import type { JsonObject } from '#json';
import { Calls } from '../calls/calls.ts';
import { ErrorCode, McpError } from '../errors.ts';
import { Gatekeeper } from '../gatekeeper.ts';
import { TASKS_EXTENSION, takesTasks } from '../message.ts';
import { Replicas, type Topic } from '../replicas.ts';
import { membersOf } from '../reply.ts';
import { type McpRequest, ownerOf } from '../request.ts';
import { approvalIn, waitingTask } from './approval-task.ts';
import { HeldCall } from './held-call.ts';
import { type Claim, HeldCalls } from './held-calls.ts';
import { responsesIn } from './rounds.ts';

type Errand = Claim & { readonly method: string; readonly responses: JsonObject };

/** The refusals after which a call that waits for approval may yet run. */
const NOT_YET = ['approval_required', 'rate_limited', 'unavailable'];
const NO_SUCH = ['invalid', 'not_found'];

/** The tasks extension: a call that takes long, or waits for an approver, is a task that its caller polls. */
@Injectable()
export class Tasks {
  readonly #errands: Topic<Errand, { text: string }>;

  constructor(
    replicas: Replicas,
    private readonly gatekeeper: Gatekeeper,
    private readonly held: HeldCalls,
    private readonly calls: Calls,
  ) {
    this.#errands = replicas.topic('task', (errand) => this.#run(errand));
  }

  async answer(request: McpRequest): Promise<void> {
    await this.gatekeeper.recognize(request);
    const { message, caller, reply } = request;
    if (!takesTasks(message)) {
      const data = { requiredCapabilities: { extensions: { [TASKS_EXTENSION]: {} } } };
      throw new McpError(400, ErrorCode.missingCapability, 'This needs the tasks extension.', { data });
    }
    const { method, params } = message;
    const handle = typeof params.taskId === 'string' ? params.taskId.slice(0, 128) : '';
    const errand = { handle, owner: ownerOf(request), caller, method, responses: responsesIn(message) };
    const held = approvalIn(handle) ? this.#errands.ask(errand) : this.#errands.seek(errand);
    const members = (await held) ?? (await this.#awaitingApproval(request, handle));
    if (members) reply.result(members);
  }

  async #run(errand: Errand): Promise<{ text: string } | undefined> {
    const call = await this.held.find(errand);
    if (!call?.isTask) return undefined;
    if (errand.method === 'tasks/update') call.questions.answer(errand.responses);
    if (errand.method === 'tasks/cancel') call.hangUp.cancel();
    return { text: errand.method === 'tasks/get' ? call.describeTask() : '' };
  }

  /** No replica holds such a task. Each poll is a call of `bus_resume`, authorized afresh, until one is let through. */
  async #awaitingApproval(poll: McpRequest, handle: string): Promise<{ text: string } | undefined> {
    const approvalId = approvalIn(handle);
    if (!approvalId) throw unknownTask();
    if (poll.message.method !== 'tasks/get') return { text: '' };
    const params = { name: 'bus_resume', arguments: { approvalId } };
    const request = { ...poll, message: { ...poll.message, method: 'tools/call', params } };
    const call = new HeldCall(handle, request, undefined);
    call.isTask = true;
    const outcome = await this.calls.answerInto(call, request);
    if (outcome === undefined) return undefined;
    if (!NOT_YET.includes(outcome) && !NO_SUCH.includes(outcome)) return { text: call.describeTask() };
    this.held.forget(call);
    if (NO_SUCH.includes(outcome)) throw unknownTask();
    return membersOf(waitingTask(handle));
  }
}

function unknownTask(): McpError {
  return new McpError(200, ErrorCode.invalidParams, 'No task of yours has this id, or it has expired.');
}

import { create, type DescMessage, type DescMethodUnary, fromBinary, toBinary } from '@bufbuild/protobuf';
import type { MessageInitShape, MessageShape } from '@bufbuild/protobuf';
import { Client, credentials, Metadata } from '@grpc/grpc-js';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { ConfigError, ServiceContext } from '#service';
import { orchestratorSettings } from '../settings.ts';

const LARGEST_ANSWER_BYTES = 64 * 1024;

/** Teams' own profile and ranking services. They are outside the bus, and nothing that they say is trusted. */
@Injectable()
export class Providers implements OnApplicationShutdown {
  readonly #channels = new Map<string, Client>();

  constructor(private readonly context: ServiceContext) {}

  async call<I extends DescMessage, O extends DescMessage>(
    name: string,
    method: DescMethodUnary<I, O>,
    request: MessageInitShape<I>,
  ): Promise<MessageShape<O>> {
    const provider = this.context.config.get(orchestratorSettings).providers[name];
    if (!provider) throw new ConfigError(`orchestrator.providers has no "${name}".`);
    const metadata = new Metadata();
    if (provider.key) metadata.set('authorization', `Bearer ${this.context.keys.get(provider.key)}`);
    return new Promise((resolve, reject) => {
      this.#channelTo(provider.url).makeUnaryRequest(
        `/${method.parent.typeName}/${method.name}`,
        (message) => Buffer.from(toBinary(method.input, message)),
        (bytes) => fromBinary(method.output, bytes),
        create(method.input, request),
        metadata,
        { deadline: Date.now() + provider.timeout },
        (error, response) => (response ? resolve(response) : reject(error)),
      );
    });
  }

  onApplicationShutdown(): void {
    for (const channel of this.#channels.values()) channel.close();
  }

  #channelTo(url: string): Client {
    let channel = this.#channels.get(url);
    if (channel) return channel;
    const { protocol, host } = new URL(url);
    const security = protocol === 'https:' ? credentials.createSsl() : credentials.createInsecure();
    channel = new Client(host, security, { 'grpc.max_receive_message_length': LARGEST_ANSWER_BYTES });
    this.#channels.set(url, channel);
    return channel;
  }
}

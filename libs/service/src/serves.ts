import type { DescService } from '@bufbuild/protobuf';
import { Injectable } from '@nestjs/common';
import type { Handlers } from '#rpc';

const contracts = new WeakMap<object, DescService>();

/** Marks a provider as the implementation of a contract. The compiler checks that it has every method. */
export function Serves<S extends DescService>(service: S): (provider: new (...args: never[]) => Handlers<S>) => void {
  return (provider) => {
    Injectable()(provider);
    contracts.set(provider, service);
  };
}

export function contractServedBy(instance: unknown): DescService | undefined {
  return instance instanceof Object ? contracts.get(instance.constructor) : undefined;
}

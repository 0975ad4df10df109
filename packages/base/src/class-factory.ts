import 'reflect-metadata';
import { container } from 'tsyringe';

type BaseClass<T> = abstract new (...args: never[]) => T;
type Implementation<T> = new (...args: never[]) => T;

const registry = container.createChildContainer();
const tokenFor = (base: BaseClass<unknown>, key: string) => `${base.name}/${key.trim().toLowerCase()}`;

/** Finds the class that is registered for a base class under a key. The latest registration wins. */
export const ClassFactory = {
  Register<T>(base: BaseClass<T>, implementation: Implementation<T>, key: string): void {
    registry.register(tokenFor(base, key), { useValue: implementation });
  },

  CreateInstance<T>(base: BaseClass<T>, key: string, ...args: unknown[]): T | undefined {
    const token = tokenFor(base, key);
    if (!registry.isRegistered(token)) return undefined;
    return new (registry.resolve<new (...args: unknown[]) => T>(token))(...args);
  },
};

/** `ClassFactory.Register` as a class decorator, standard or experimental. */
export function RegisterClass<T>(base: BaseClass<T>, key: string): (implementation: Implementation<T>) => void {
  return (implementation) => ClassFactory.Register(base, implementation, key);
}

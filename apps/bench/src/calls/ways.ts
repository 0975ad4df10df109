import { randomUUID } from 'node:crypto';
import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { DEFAULT_PROVIDER_NAME, type ToolChannel } from '@wheelhouse/base';
import { WheelhouseClient, type SessionClient, type SessionConnection } from '@wheelhouse/client';
import { startGateway, type GatewayOptions } from '@wheelhouse/gateway';
import { RemoteBrowserChannel } from '@wheelhouse/server';

/** Runs a tool, and resolves to all that the agent is told. */
export type Way = (name: string, args: Record<string, unknown>) => Promise<string>;

export interface Ways {
  url: string;
  admin: WheelhouseClient;
  session: SessionClient;
  socket: SessionConnection;
  tools: Record<'Library' | 'HTTP' | 'WebSocket' | 'MCP over HTTP', Way>;
  close(): Promise<void>;
}

const through =
  (channel: ToolChannel): Way =>
  async (name, args) =>
    (await channel.ExecuteServerTool(name, args)).Output;

/** One session, reached through each interface. Client and server are in this process. */
export async function openWays(options: Omit<GatewayOptions, 'adminToken'>): Promise<Ways> {
  const token = randomUUID();
  const gateway = await startGateway({ ...options, adminToken: token });
  const { SessionID, Session, Features } = await options.engine.StartSession({ ProviderName: DEFAULT_PROVIDER_NAME });
  const admin = new WheelhouseClient({ url: gateway.url, token });
  const session = admin.session(SessionID);
  const socket = await session.connect();
  const mcp = new Client({ name: 'wheelhouse-bench', version: '1' });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await mcp.connect(
    new StreamableHTTPClientTransport(new URL(`${gateway.url}/v1/sessions/${SessionID}/mcp`), { requestInit }),
  );
  return {
    url: gateway.url,
    admin,
    session,
    socket,
    tools: {
      Library: through(new RemoteBrowserChannel({ Session, Features })),
      HTTP: through(await session.tools()),
      WebSocket: through(await socket.tools()),
      async 'MCP over HTTP'(name, args) {
        const { content } = await mcp.callTool({ name, arguments: args });
        return content.map((part) => ('text' in part ? part.text : 'data' in part ? part.data : '')).join('\n');
      },
    },
    async close() {
      socket.close();
      await mcp.close();
      await options.engine.EndSession(SessionID);
      await gateway.close();
    },
  };
}

version: v2
modules:
  - path: proto
lint:
  use: [STANDARD]
  # A stream of snapshots, or a list and its items, reads better under the name of what it carries.
  except: [RPC_REQUEST_RESPONSE_UNIQUE, RPC_REQUEST_STANDARD_NAME, RPC_RESPONSE_STANDARD_NAME]
breaking:
  use: [WIRE_JSON]

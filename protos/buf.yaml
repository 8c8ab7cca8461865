version: v2
lint:
  use:
    - STANDARD
    - COMMENTS
  except:
    # Standard methods return the resource or an Operation (AIP 131 to 135, 151).
    - RPC_REQUEST_RESPONSE_UNIQUE
    - RPC_RESPONSE_STANDARD_NAME
  ignore:
    - google

# What ${name} stands for in the documents. `mcpbus dev` replaces the addresses with those of the systems it starts.
crm_url: https://crm.acme.example/mcp
warehouse_url: postgres://warehouse.acme.example:5432/warehouse
warehouse_user: bus
accounts_url: https://accounts.acme.example
tax_office_url: https://tax.acme.example/vat
erp_url: https://erp.acme.example
carrier_url: grpcs://carrier.acme.example:443
# buf build systems/carrier.proto --as-file-descriptor-set --exclude-source-info -o - | base64 -w0
carrier_contract: CtQBCg1jYXJyaWVyLnByb3RvEgxhY21lLmNhcnJpZXIiJAoMVHJhY2tSZXF1ZXN0EhQKBW9yZGVyGAEgASgJUgVvcmRlciI+CghTaGlwbWVudBIWCgZzdGF0dXMYASABKAlSBnN0YXR1cxIaCghsb2NhdGlvbhgCIAEoCVIIbG9jYXRpb24yRwoIVHJhY2tpbmcSOwoFVHJhY2sSGi5hY21lLmNhcnJpZXIuVHJhY2tSZXF1ZXN0GhYuYWNtZS5jYXJyaWVyLlNoaXBtZW50YgZwcm90bzM=

apiVersion: v2
name: mcpbus
description: An Enterprise MCP Service Bus, the one door through which AI agents reach company systems.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.30.0-0'

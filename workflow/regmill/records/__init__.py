"""The typed values that stages store and pass on. Nothing here imports numpy, so that any process can read them."""

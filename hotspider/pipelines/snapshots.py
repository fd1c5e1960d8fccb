class SnapshotPipeline:
    def process_item(self, item):
        return item

class OnlyChangesPipeline:
    def process_item(self, item):
        return item

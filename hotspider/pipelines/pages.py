class PagePipeline:
    def process_item(self, item):
        return item
